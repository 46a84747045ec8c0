package dev.gatun.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "jmh", description = "Runs the JMH benchmarks of the hot paths, such as: gatun jmh -prof gc")
final class JmhCommand implements Callable<Integer> {
    @Parameters(paramLabel = "ARGS", description = "JMH's own arguments.")
    private List<String> arguments = new ArrayList<>();

    @Override
    public Integer call() throws IOException {
        org.openjdk.jmh.Main.main(arguments.toArray(String[]::new));
        return 0;
    }
}
