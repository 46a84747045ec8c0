package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.gatun.transport.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.NodeList;

class ReportsTest {
    @TempDir
    Path folder;

    private static List<String> textsIn(Path svg) throws Exception {
        DocumentBuilderFactory parser = DocumentBuilderFactory.newDefaultInstance();
        parser.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
        NodeList texts = parser.newDocumentBuilder().parse(svg.toFile()).getElementsByTagName("text");
        return IntStream.range(0, texts.getLength())
                .mapToObj(i -> texts.item(i).getTextContent())
                .toList();
    }

    @Test
    void jsonHoldsThePrintedResultsUnderItsDocumentedNames() throws Exception {
        Path file = folder.resolve("run.json");
        Gatun run = Gatun.bench(2, "osu_bw --sizes 1K -W 2 -i 3 -c -z50 --paths --json " + file);
        JsonObject saved = JsonParser.parseString(Files.readString(file)).getAsJsonObject();
        JsonObject table = saved.getAsJsonArray("tables").get(0).getAsJsonObject();
        JsonObject values = table.getAsJsonArray("rows")
                .get(0)
                .getAsJsonObject()
                .remove("values")
                .getAsJsonObject();

        assertThat(values.keySet()).containsExactly("bandwidthMBps", "p50BandwidthMBps");
        assertThat(values.get("bandwidthMBps").getAsDouble())
                .isCloseTo(Double.parseDouble(run.rows().getFirst().get(1)), within(0.0051));
        assertThat(saved).isEqualTo(JsonParser.parseString("""
                {"formatVersion": 1, "benchmark": "osu_bw", "title": "MPI Bandwidth Test", "ranks": 2,
                 "transports": ["shm"], "buffers": "library",
                 "options": {"window": 2, "pairs": 1, "bufferPerMessage": false, "offsets": [0, 0], "touch": false},
                 "tables": [{"datatype": "MPI_CHAR", "metric": "bandwidthMBps", "jitSettled": false,
                             "rows": [{"size": 1024, "iterations": 3, "valid": true}]}],
                 "paths": {"inline": 3, "eager": 6144, "direct": 0, "bounced": 0, "emulated": 0}}
                """));
    }

    @Test
    void plotOverlaysJsonAndTextAndKeepsLabelsAsText() throws Exception {
        Path json = folder.resolve("run.json");
        Path chart = folder.resolve("chart.svg");
        Gatun run = Gatun.bench(2, "osu_latency --sizes 0,8,64K --json " + json + " --plot " + chart);
        assertThat(textsIn(chart)).contains("MPI Latency Test", "Latency (µs)", "Gatun, library buffers", "8", "64K");

        Path text = Files.writeString(folder.resolve("<a&b> \u0007.txt"), run.out());
        assertThat(Gatun.run("plot", json.toString(), text.toString(), "-o", chart.toString(), "--title", "</svg>"))
                .isEqualTo(new Gatun(0, "", ""));
        assertThat(textsIn(chart)).contains("run", "<a&b>  ", "</svg>");
    }

    @Test
    void plotRefusesToMixBandwidthWithLatency() throws Exception {
        Path fast = Files.writeString(folder.resolve("bw"), "# Size Bandwidth (MB/s)\n8 1.00\n");
        Path soon = Files.writeString(folder.resolve("lat"), "# Size Latency (us)\n8 1.00\n");
        Path chart = folder.resolve("chart.svg");
        Gatun run = Gatun.run("plot " + fast + " " + soon + " -o " + chart);
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains("bw holds Bandwidth (MB/s) but lat holds Latency");
        assertThat(chart).doesNotExist();
    }

    @Test
    void infoListsEveryTransportAndSetting() {
        Gatun run = Gatun.run("info");
        assertThat(run.status()).isZero();
        assertThat(run.out()).contains("shm    usable", "tcp    usable", "get alignment", "ugni ", "verbs ");
        assertThat(Settings.known()).allSatisfy(setting -> assertThat(run.out()).contains(setting.name() + " = "));

        JsonObject json = JsonParser.parseString(Gatun.run("info --json").out()).getAsJsonObject();
        assertThat(json.get("formatVersion").getAsInt()).isEqualTo(1);
        assertThat(json.getAsJsonArray("settings")).hasSameSizeAs(Settings.known());
        assertThat(json.getAsJsonArray("transports")).hasSize(4).allSatisfy(element -> {
            JsonObject transport = element.getAsJsonObject();
            assertThat(transport.keySet()).contains(transport.get("usable").getAsBoolean() ? "limits" : "reason");
        });
    }
}
