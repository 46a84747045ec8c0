package dev.gatun.transport.ugni;

import static dev.gatun.transport.ugni.bindings.Gni.GNI_SmsgBufferSizeNeeded;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_SmsgInit;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.gatun.transport.spi.Registration;
import dev.gatun.transport.ugni.bindings.gni_smsg_attr_t;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Makes SMSG mailboxes. They are cut from slabs that double in size, so that many peers cost few registrations. */
final class Mailboxes {
    static final int CREDITS = 32;

    private static final int FIRST_SLAB = 4;
    private static final int LARGEST_SLAB = 1024;
    private static final int CACHE_LINE = 64;

    /** Where a mailbox is, as its owner tells the sender. */
    record Mailbox(long slab, long offset, long key0, long key1) {}

    private final Domain domain;
    private final int messageBytes;
    private final int mailboxBytes;
    private final int mostNeeded;
    private final MemorySegment local;
    private final MemorySegment remote;

    private int made;
    private int leftInSlab;
    private Mailbox next = new Mailbox(0, 0, 0, 0);

    Mailboxes(Domain domain, int payloadBytes, int mostNeeded) {
        this.domain = domain;
        this.mostNeeded = mostNeeded;
        messageBytes = Envelope.BYTES + payloadBytes;
        local = Arena.ofAuto().allocate(gni_smsg_attr_t.layout());
        remote = Arena.ofAuto().allocate(gni_smsg_attr_t.layout());
        MemorySegment needed = Arena.ofAuto().allocate(JAVA_INT);
        Codes.check(GNI_SmsgBufferSizeNeeded(shape(local), needed), "GNI_SmsgBufferSizeNeeded");
        mailboxBytes = Math.ceilDiv(needed.get(JAVA_INT, 0), CACHE_LINE) * CACHE_LINE;
    }

    /** {@return the largest payload of a message} It shrinks in large channels, to bound an all-to-all's memory. */
    static int payloadBytes(int ranks) {
        return ranks <= 512 ? 8192 : ranks <= 1024 ? 2048 : ranks <= 8192 ? 1024 : 256;
    }

    Mailbox take() {
        if (leftInSlab == 0) {
            int count = Math.min(Math.clamp(made, FIRST_SLAB, LARGEST_SLAB), mostNeeded - made);
            MemorySegment slab = domain.allocate((long) count * mailboxBytes);
            Registration registration = domain.registerInbound(slab);
            next = new Mailbox(slab.address(), 0, registration.key0(), registration.key1());
            leftInSlab = count;
        }
        Mailbox mailbox = next;
        next = new Mailbox(mailbox.slab, mailbox.offset + mailboxBytes, mailbox.key0, mailbox.key1);
        leftInSlab--;
        made++;
        return mailbox;
    }

    /** Tells an endpoint where its messages arrive and where it sends. {@return the bytes of our mailbox} */
    MemorySegment link(MemorySegment endpoint, Mailbox ours, Mailbox theirs) {
        Codes.check(GNI_SmsgInit(endpoint, describe(local, ours), describe(remote, theirs)), "GNI_SmsgInit");
        return domain.checkedView(ours.slab + ours.offset, mailboxBytes);
    }

    private MemorySegment shape(MemorySegment attributes) {
        gni_smsg_attr_t.msg_type(attributes, GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT());
        gni_smsg_attr_t.mbox_maxcredit(attributes, (short) CREDITS);
        gni_smsg_attr_t.msg_maxsize(attributes, messageBytes);
        return attributes;
    }

    private MemorySegment describe(MemorySegment attributes, Mailbox mailbox) {
        gni_smsg_attr_t.msg_buffer(attributes, MemorySegment.ofAddress(mailbox.slab));
        gni_smsg_attr_t.mbox_offset(attributes, (int) mailbox.offset);
        gni_smsg_attr_t.buff_size(attributes, mailboxBytes);
        Domain.setHandle(attributes, gni_smsg_attr_t.mem_hndl$offset(), mailbox.key0, mailbox.key1);
        return shape(attributes);
    }
}
