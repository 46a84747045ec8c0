package dev.gatun.testkit;

/** One topic of {@link TransportContract}. */
interface ContractPart {
    default Rig rig() {
        TransportContract contract = (TransportContract) this;
        return new Rig(contract.providers(), contract.settings(), contract.workScale());
    }
}
