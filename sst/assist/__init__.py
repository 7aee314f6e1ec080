"""Help for interpreters: numbers, names and glossary terms."""
