opannotate(1)

# NAME

opannotate - annotate source and assembly in OProfile's layouts

# SYNOPSIS

*opannotate* *-s*|*-a* [_option_]... [_spec_]...

# DESCRIPTION

Reads a session that OProfile or opsis wrote, and puts a count and a share before
each line that has samples. Notes go to standard error. _spec_ is as for
*opreport*(1).

# OPTIONS

*-s*, *--source*
	Whole source files, the hottest first.

*-a*, *--assembly*
	The instructions of each function; with *-s*, among their source lines.

*-o*, *--output-dir* _dir_
	Write each source file under _dir_, at its full path. Its lines keep their
	numbers. Not with *-a*.

*-d*, *--search-dirs* _list_
	Look for source files under these folders first.

*-b*, *--base-dirs* _list_
	Cut these from the start of a source's path before that. Needs *-d*.

*--include-file* _list_; *--exclude-file* _list_
	Keep or drop the files whose path, or any one part of it, matches a pattern.
	Not with *-a*.

*-t*, *--threshold* _percent_
	Hide the files, or with *-a* the functions, that have a smaller share.

*--objdump-params* _words_
	These options of objdump: *-M* _options_, *-C*, *-l* and *-S*. Needs *-a*.

These are as in *opreport*(1):

Session and files
	*--session-dir*, *-R*, *--root*, *-p*, *--image-path*, *--debug-dir*, *--source-map*

Functions
	*-i*, *--include-symbols*, *-e*, *--exclude-symbols*, *-x*, *--exclude-dependent*,
	*-m*, *--merge*, *-D*, *--demangle*

Notes
	*-V*, *--verbose*

# EXAMPLE

```
$ opannotate --session-dir opsis_data -s -i total
...
/*
 * Total samples for file : "./scale.cc"
 *
 *    758 100.000
 */
...
               :static inline double clamp(double x)
               :{
   165 21.7678 :	return x < 0 ? 0 : x / (1 + x);
               :}
```

# SEE ALSO

*opreport*(1), *opsis-annotate*(1), and _annotate.md_ in the manual, which lists
the differences from OProfile.
