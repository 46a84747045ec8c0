package dev.gatun.bench.validate;

import dev.gatun.bench.validate.Finding.Status;
import java.io.StringWriter;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** A report in the XML that CI servers read. A warning is a test that passed, with the warning as its output. */
final class JunitXml {
    private JunitXml() {}

    static String of(ValidationReport report) {
        List<List<Finding>> checks = report.byCheck();
        List<Status> outcomes = checks.stream().map(JunitXml::outcome).toList();
        StringWriter text = new StringWriter();
        try {
            XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text);
            xml.writeStartDocument("UTF-8", "1.0");
            xml.writeCharacters("\n");
            xml.writeStartElement("testsuite");
            xml.writeAttribute("name", "gatun validate");
            xml.writeAttribute("tests", String.valueOf(checks.size()));
            xml.writeAttribute("failures", String.valueOf(Collections.frequency(outcomes, Status.FAIL)));
            xml.writeAttribute("errors", "0");
            xml.writeAttribute("skipped", String.valueOf(Collections.frequency(outcomes, Status.SKIP)));
            xml.writeAttribute("time", String.valueOf(report.seconds()));
            for (List<Finding> check : checks) {
                testCase(xml, check);
            }
            xml.writeCharacters("\n");
            xml.writeEndDocument();
            xml.close();
        } catch (XMLStreamException impossible) {
            throw new IllegalStateException(impossible);
        }
        return text + "\n";
    }

    private static Status outcome(List<Finding> check) {
        return Collections.max(check.stream().map(Finding::status).toList());
    }

    private static void testCase(XMLStreamWriter xml, List<Finding> check) throws XMLStreamException {
        Status outcome = outcome(check);
        List<Finding> worst =
                check.stream().filter(finding -> finding.status() == outcome).toList();
        xml.writeCharacters("\n  ");
        xml.writeStartElement("testcase");
        xml.writeAttribute("classname", legal("gatun." + check.getFirst().scope()));
        xml.writeAttribute("name", check.getFirst().check());
        xml.writeStartElement(
                switch (outcome) {
                    case FAIL -> "failure";
                    case SKIP -> "skipped";
                    case PASS, WARN -> "system-out";
                });
        if (outcome == Status.FAIL || outcome == Status.SKIP) {
            xml.writeAttribute("message", legal(worst.getFirst().message()));
        }
        xml.writeCharacters(legal(worst.stream()
                .map(finding -> finding.message() + (finding.remedy() == null ? "" : "\n-> " + finding.remedy()))
                .collect(Collectors.joining("\n"))));
        xml.writeEndElement();
        xml.writeEndElement();
    }

    /** XML has no way to write most control characters. */
    private static String legal(String text) {
        return text.replaceAll("[\\p{Cntrl}&&[^\\n\\t]]", "?");
    }
}
