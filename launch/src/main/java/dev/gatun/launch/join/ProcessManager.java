package dev.gatun.launch.join;

/** A cluster launcher's start-up service. All that Gatun asks of it is to carry one text from rank 0 to the rest. */
interface ProcessManager {
    int rank();

    int size();

    /** {@return true if the launcher says that all ranks share a host} */
    boolean isOneHost();

    /** Called by rank 0, with letters and digits only. */
    void publish(String text);

    /** Called by every other rank; waits for rank 0's text. */
    String fetch();

    /** Says that this rank needs the service no more. The launcher takes an exit without this for a failure. */
    void finish();
}
