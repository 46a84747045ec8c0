module org.example {
    requires dev.gatun.collectives;
}
