package dev.gatun.bench.report;

import dev.gatun.transport.GatunException;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Dimension;
import java.awt.Font;
import java.awt.Rectangle;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.apache.batik.svggen.SVGGraphics2D;
import org.apache.batik.svggen.SVGGraphics2DIOException;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.chart.text.TextUtils;
import org.jfree.chart.ui.RectangleInsets;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Element;

/** Draws curves on log-log axes, as SVG. It needs no display. */
public final class Chart {
    private static final Dimension SIZE = new Dimension(900, 560);
    private static final Color GRID = new Color(0xDDDDDD);

    /** Okabe and Ito's colours, which stay apart for colour-blind readers; each curve has its own marker too. */
    private static final int[] COLOURS = {0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x000000};

    private Chart() {}

    /**
     * Saves a chart of {@code curves}.
     *
     * @param title if null, the names of the benchmarks
     * @throws IllegalArgumentException if they measure different quantities
     */
    public static void write(List<Curve> curves, @Nullable String title, Path file) {
        Curve first = curves.getFirst();
        for (Curve curve : curves) {
            if (curve.quantity() != first.quantity()) {
                throw new IllegalArgumentException(first.label() + " holds " + first.quantity().axis + " but "
                        + curve.label() + " holds " + curve.quantity().axis + "; draw them in separate charts");
            }
        }
        String names = curves.stream()
                .map(Curve::benchmark)
                .filter(name -> !name.isEmpty())
                .distinct()
                .collect(Collectors.joining(" / "));
        System.setProperty("java.awt.headless", "true");
        try {
            TextFiles.write(file, svg(chart(curves, title == null ? names : title)));
        } catch (LinkageError | InternalError | ParserConfigurationException | SVGGraphics2DIOException e) {
            throw new GatunException(
                    "cannot draw here (" + e + "); install fontconfig and a font, or run gatun plot on another host",
                    e);
        }
    }

    private static JFreeChart chart(List<Curve> curves, String title) {
        XYSeriesCollection data = new XYSeriesCollection();
        XYLineAndShapeRenderer lines = new XYLineAndShapeRenderer();
        for (Curve curve : curves) {
            int index = data.getSeriesCount();
            // Keys must differ, and labels need not.
            XYSeries series = new XYSeries(index);
            curve.drawable().forEach(series::add);
            data.addSeries(series);
            lines.setSeriesPaint(index, new Color(COLOURS[index % COLOURS.length]));
            lines.setSeriesStroke(index, new BasicStroke(2));
        }
        lines.setLegendItemLabelGenerator(
                (_, index) -> printable(curves.get(index).label()));
        XYPlot plot = new XYPlot(
                data,
                RoundLogAxis.ofBytes("Message size (bytes)", data.getDomainBounds(false)),
                RoundLogAxis.ofValues(curves.getFirst().quantity().axis, data.getRangeBounds(false)),
                lines);
        plot.setDomainGridlinePaint(GRID);
        plot.setRangeGridlinePaint(GRID);
        plot.setDomainGridlineStroke(new BasicStroke(1));
        plot.setRangeGridlineStroke(new BasicStroke(1));
        JFreeChart chart = new JFreeChart(printable(title), new Font(Font.SANS_SERIF, Font.BOLD, 18), plot, true);
        chart.setBackgroundPaint(Color.WHITE);
        chart.setPadding(new RectangleInsets(10, 6, 6, 22));
        chart.getLegend().setItemFont(RoundLogAxis.FONT);
        chart.getLegend().setItemLabelPadding(new RectangleInsets(2, 4, 2, 20));
        return chart;
    }

    /** XML has no way to hold control characters. */
    private static String printable(String text) {
        return text.replaceAll("\\p{Cntrl}", " ");
    }

    private static String svg(JFreeChart chart) throws ParserConfigurationException, SVGGraphics2DIOException {
        SVGGraphics2D canvas = new SVGGraphics2D(
                DocumentBuilderFactory.newDefaultInstance().newDocumentBuilder().newDocument());
        // Otherwise the upright label would be outlines, not text.
        TextUtils.setUseDrawRotatedStringWorkaround(false);
        canvas.setSVGCanvasSize(SIZE);
        chart.draw(canvas, new Rectangle(SIZE));
        Element root = canvas.getRoot();
        root.setAttribute("viewBox", "0 0 " + SIZE.width + " " + SIZE.height);
        StringWriter text = new StringWriter();
        canvas.stream(root, text, false, true);
        return text.toString();
    }
}
