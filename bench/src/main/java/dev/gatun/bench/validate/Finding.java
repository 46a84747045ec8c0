package dev.gatun.bench.validate;

import com.google.gson.annotations.SerializedName;
import org.jspecify.annotations.Nullable;

/**
 * One outcome of a check.
 *
 * @param scope {@value #ENVIRONMENT}, or the name of a transport
 * @param remedy what to do; every warning and failure has one
 */
public record Finding(
        String scope,
        String check,
        Status status,
        String message,
        @Nullable String remedy) {
    static final String ENVIRONMENT = "environment";

    /** Only a failure changes the exit status. */
    public enum Status {
        @SerializedName("pass")
        PASS,
        @SerializedName("skip")
        SKIP,
        @SerializedName("warn")
        WARN,
        @SerializedName("fail")
        FAIL
    }

    static Finding pass(String scope, String check, String message) {
        return new Finding(scope, check, Status.PASS, message, null);
    }

    static Finding skip(String scope, String check, String message) {
        return new Finding(scope, check, Status.SKIP, message, null);
    }

    static Finding warn(String scope, String check, String message, String remedy) {
        return new Finding(scope, check, Status.WARN, message, remedy);
    }

    static Finding fail(String scope, String check, String message, String remedy) {
        return new Finding(scope, check, Status.FAIL, message, remedy);
    }

    Finding about(String subject) {
        return new Finding(scope, check, status, subject + ": " + message, remedy);
    }

    boolean isFailure() {
        return status == Status.FAIL;
    }
}
