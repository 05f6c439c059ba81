"""The command line: parse, call, present. Commands import their work late, so that help is instant."""
