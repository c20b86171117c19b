opgprof(1)

# NAME

opgprof - write one image's profile for gprof

# SYNOPSIS

*opgprof* [_option_]... [_spec_]...

# DESCRIPTION

Writes _gmon.out_, with the histogram of one image and one event, and the arcs
between that image's functions. The program need not be built with *-pg*. What
gprof calls "calls" are the samples that had that call on their stack.

Each _spec_ is as for *opreport*(1). If the selected samples are in one program
and its libraries, the program is taken. Choose a library with *lib-image:*.

# OPTIONS

*-o*, *--output-filename* _file_
	Write to _file_.

*-t*, *--threshold* _percent_
	Leave out the functions that have a smaller share, and the calls to them.

*--session-dir*, *-R*, *--root*, *-p*, *--image-path*, *--debug-dir*, *--source-map*, *-V*, *--verbose*
	As for *opreport*(1).

# EXAMPLE

```
$ operf --callgraph ./app
$ opgprof ./app
$ gprof --brief --flat-profile ./app
  %   cumulative   self              self     total
 time   samples   samples    calls   1/call   1/call  name
 85.58    445.00   445.00      445     1.00     1.00  leaf
 14.42    520.00    75.00      374     0.20     1.00  middle
```

# SEE ALSO

*gprof*(1), *opreport*(1), *operf*(1), and _oprofile.md_ in the manual.
