package dev.gatun.transport;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.IntStream;

/** Suggests what a mistyped word was meant to be. */
final class Spelling {
    private static final int LONGEST_LIST = 12;

    private Spelling() {}

    static String suggestion(String typed, Collection<String> known) {
        String nearest = known.stream()
                .min(Comparator.comparingInt(
                        word -> editDistance(typed.toLowerCase(Locale.ROOT), word.toLowerCase(Locale.ROOT))))
                .orElseThrow();
        String question = "did you mean " + nearest + "?";
        return known.size() > LONGEST_LIST ? question : question + " The choices are " + String.join(", ", known);
    }

    private static int editDistance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[to.length()];
    }
}
