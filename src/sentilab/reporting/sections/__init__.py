"""The parts of a report. Each turns a survey of runs into blocks of a document."""
