# Only fits and tests.
{}
