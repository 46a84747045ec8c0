package dev.gatun.bench.report;

import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.geom.Rectangle2D;
import java.math.BigDecimal;
import java.text.NumberFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jfree.chart.axis.AxisState;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberTick;
import org.jfree.chart.ui.RectangleEdge;
import org.jfree.chart.ui.TextAnchor;
import org.jfree.data.Range;

/** A log scale labelled with the numbers people say: 64K and 1M for sizes, and 1, 2, 5, 10 for values. */
@SuppressWarnings("serial")
final class RoundLogAxis extends LogAxis {
    static final Font FONT = new Font(Font.SANS_SERIF, Font.PLAIN, 13);

    private static final int MOST_TICKS = 14;

    private final NavigableMap<Double, String> ticks;

    /** Spans from the last of {@code marks} that is not above the data to the first that is not below. */
    private RoundLogAxis(String label, Range data, NavigableMap<Double, String> marks) {
        super(label);
        double low = Objects.requireNonNullElse(marks.floorKey(data.getLowerBound()), data.getLowerBound());
        double high = Objects.requireNonNullElse(marks.ceilingKey(data.getUpperBound()), data.getUpperBound());
        ticks = marks.subMap(low, true, high, true);
        double margin = Math.max(1.05, Math.pow(high / low, 0.015));
        setRange(low / margin, high * margin);
        setLabelFont(FONT.deriveFont(14f));
        setTickLabelFont(FONT);
    }

    static RoundLogAxis ofBytes(String label, Range data) {
        int doublings = Math.getExponent(data.getUpperBound() / data.getLowerBound());
        NavigableMap<Double, String> marks = new TreeMap<>();
        for (int power = 0; power < 60; power += doublings / MOST_TICKS + 1) {
            marks.put(
                    (double) (1L << power),
                    (1 << power % 10) + List.of("", "K", "M", "G", "T", "P").get(power / 10));
        }
        return new RoundLogAxis(label, data, marks);
    }

    static RoundLogAxis ofValues(String label, Range data) {
        double decades = Math.log10(data.getUpperBound() / data.getLowerBound());
        int[] digits =
                decades < 1 ? new int[] {1, 2, 3, 4, 5, 6, 8} : decades < 4 ? new int[] {1, 2, 5} : new int[] {1};
        NumberFormat format = NumberFormat.getNumberInstance(Locale.ROOT);
        format.setMaximumFractionDigits(6);
        NavigableMap<Double, String> marks = new TreeMap<>();
        for (int power = -6; power < 12; power++) {
            for (int digit : digits) {
                BigDecimal value = BigDecimal.valueOf(digit).scaleByPowerOfTen(power);
                marks.put(value.doubleValue(), format.format(value));
            }
        }
        return new RoundLogAxis(label, data, marks);
    }

    @Override
    public List<NumberTick> refreshTicks(Graphics2D canvas, AxisState state, Rectangle2D area, RectangleEdge edge) {
        TextAnchor anchor = RectangleEdge.isTopOrBottom(edge) ? TextAnchor.TOP_CENTER : TextAnchor.CENTER_RIGHT;
        List<NumberTick> shown = new ArrayList<>();
        ticks.forEach((value, text) -> shown.add(new NumberTick(value, text, anchor, anchor, 0)));
        return shown;
    }
}
