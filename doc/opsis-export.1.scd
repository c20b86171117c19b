opsis-export(1)

# NAME

opsis-export - write a session as a picture, or for another tool

# SYNOPSIS

*opsis export* [*--format* _format_] [*-o* _file_] [_option_]... [_spec_]...

# DESCRIPTION

Writes the samples to _file_ or standard output, and the quality line to
standard error. Without *--format*, the name of _file_ chooses the format. The
file appears only once it is complete.

# FORMATS

*html* (_\*.html_)
	One page to explore or to mail: a flame graph, a table and a timeline.

*svg* (_\*.svg_)
	A flame graph as a picture, with no script.

*pprof* (_\*.pb.gz_, _\*.pprof_)
	For *go tool pprof* and profile stores. It has every event, lines, inlined
	calls, build ids, and labels for the host, process and thread. It is binary,
	and is not written to a terminal.

*firefox* (_\*.firefox.json_)
	For the Firefox Profiler: each thread in time, with lines, inlined calls,
	regions and counters.

*speedscope* (_\*.speedscope.json_)
	For speedscope: a profile for each thread.

*trace* (_\*.trace.json_)
	Chrome's trace events, for Perfetto: regions, markers, counters and samples.
	An import has no times, and cannot be written so.

*callgrind* (_callgrind.out\*_, _\*.callgrind_)
	For KCachegrind and *callgrind_annotate*(1): costs by line and instruction.

*folded* (_\*.folded_)
	A line for each distinct stack: the process's name, the frames from root to
	leaf joined by semicolons, a space and the number of samples.

A format that holds one event has the first, unless *--event* names another.

# OPTIONS

These are as in *opsis-report*(1):

Session and files
	*--session-dir*, *-R*, *--root*, *-p*, *--image-path*, *--debug-dir*, *--source-map*

Filters
	*--process*, *--thread*, *--cpu*, *--image*, *--event*, *--time*, *--region*,
	*--slower-than*, and _spec_

Output
	*--inline*, *-o*, *--output*

# EXAMPLE

```
$ opsis export --format folded 2>/dev/null
split;_start;__libc_start_main;__libc_start_call_main;main;sixty 600
split;_start;__libc_start_main;__libc_start_call_main;main;thirty 300
split;_start;__libc_start_main;__libc_start_call_main;main;ten 100
```

# SEE ALSO

*opsis*(1), and _exports.md_ in the manual.
