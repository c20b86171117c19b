opreport(1)

# NAME

opreport - report a profile in OProfile's layouts

# SYNOPSIS

*opreport* [_option_]... [_spec_]...

*opreport* *-l* [_option_]... [_spec_]... *{* _old_... *}* *{* [_new_]... *}*

# DESCRIPTION

Reads a session that OProfile or opsis wrote. With no options it lists each
program, and under it the images that the program used. Notes on the quality of
the profile go to standard error.

Each _spec_ narrows the samples: *archive:*, *session:*, *session-exclude:*,
*image:*, *lib-image:*, *image-exclude:*, *event:*, *count:*, *unit-mask:*,
*tgid:*, *tid:*, *cpu:*, or a pattern for a program or library. A path may be
relative, or lead through links.

The second form compares two profiles. The words outside the braces apply to
both. *diff %* is the change in a function's share; *+\++* marks a function that
is new, and *---* one that is gone.

# OPTIONS

*-l*, *--symbols*
	A row for each function.

*-d*, *--details*
	A row for each sampled address too. Implies *-l* and *-w*.

*-c*, *--callgraph*
	Each function, with its callers above it and its callees below. Implies *-l*.

*-g*, *--debug-info*
	Add the source file and line.

*-w*, *--show-address*
	Add the address that the code was linked for.

*-a*, *--accumulated*
	Add running totals.

*-%*, *--global-percent*
	Give nested rows as shares of all samples.

*-t*, *--threshold* _percent_
	Hide what has a smaller share, or in a comparison a smaller change.

*-s*, *--sort* _list_
	Order functions by *sample* (the default), *image*, *app-name*, *symbol*,
	*debug* or *vma*.

*-r*, *--reverse-sort*
	Reverse the order.

*-i*, *--include-symbols* _list_; *-e*, *--exclude-symbols* _list_
	Keep or drop these functions. Shares are of what is left.

*-x*, *--exclude-dependent*
	Only samples in programs, and none in their libraries or the kernel.

*-m*, *--merge* _list_
	Add up over *cpu*, *tid*, *tgid*, *unitmask*, *lib* or *all*. With *lib*, a
	library is one entry whichever programs used it.

*-D*, *--demangle* *none*|*normal*|*smart*
	*smart* also shortens the names of the C++ library.

*-f*, *--long-filenames*
	Show whole paths.

*-n*, *--no-header*
	Leave out all headers.

*-X*, *--xml*
	Write XML, in OProfile's schema 3.1. It has an order of its own.

*-o*, *--output-file* _file_
	Write to _file_.

*--session-dir* _dir_
	Read the session in _dir_, not in _oprofile_data_ or _/var/lib/oprofile_.

*-p*, *--image-path* _list_; *-R*, *--root* _dir_
	Look for programs in these folders too; or under _dir_, not _/_.

*--debug-dir* _dir_; *--source-map* _from_=_to_
	As in *opsis-report*(1).

*-V*, *--verbose* *stats*|*all*
	Print the quality line to standard error.

# EXAMPLE

```
$ opreport --symbols --no-header { session:previous } { }
367      50.2740  +101.9167 sum_remainders
188      25.7534  -55.0685  mix_bits
100      13.6986  +34.7945  collatz_steps
75       10.2740  +++       only_after
75       ---      ---       only_before
```

# EXIT STATUS

0 on success, 1 if no samples are found or the session cannot be read, and 2
for bad usage.

# SEE ALSO

*opsis*(1), *operf*(1), *opgprof*(1), *opsis-report*(1), and _oprofile.md_ in the
manual, which lists the differences from OProfile.
