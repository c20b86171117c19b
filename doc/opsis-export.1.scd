opsis-export(1)

# NAME

opsis-export - write a session's stacks for another tool

# SYNOPSIS

*opsis export* *--format* _format_ [_option_]... [_spec_]...

# DESCRIPTION

Writes the stacks to standard output, and the quality line to standard error.

# OPTIONS

*--format folded*
	A line for each distinct stack: the process's name, the frames from root to
	leaf joined by semicolons, a space and the number of samples. Flame graph
	tools read it.

*--inline*, *-o*, *--session-dir*, the filters and _spec_ are those of
*opsis-report*(1).

# EXAMPLE

```
$ opsis export --format folded 2>/dev/null
split;_start;__libc_start_main;__libc_start_call_main;main;sixty 600
split;_start;__libc_start_main;__libc_start_call_main;main;thirty 300
split;_start;__libc_start_main;__libc_start_call_main;main;ten 100
```

# SEE ALSO

*opsis*(1), and _reports.md_ in the manual.
