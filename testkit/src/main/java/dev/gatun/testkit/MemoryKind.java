package dev.gatun.testkit;

/** The kinds of memory that a user can hand to a channel. */
enum MemoryKind {
    LIBRARY,
    NATIVE,
    BYTE_ARRAY,
    LONG_ARRAY,
    SCATTERED,
    HEAP_BUFFER,
    DIRECT_BUFFER,
    COMPOSITE_BUFFER,
    POOLED_SLICE,
    LIBRARY_BUFFER,
    LIBRARY_SLICE
}
