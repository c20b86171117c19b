opsis-annotate(1)

# NAME

opsis-annotate - show the hot lines and instructions of functions

# SYNOPSIS

*opsis annotate* [_option_]... [_symbol_] [_spec_]...

# DESCRIPTION

Prints the hot parts of the hottest functions, or the whole of those that
_symbol_ names, by source line and by instruction. Shares are of the function.

_symbol_ is a name as a report shows it, a mangled one, the last part of one, or
a pattern such as '\*::push'. It may name a function that was only inlined.

An image whose identity differs from what ran is never read. A note tells of
each missing image, debug file or source, and of a source that is newer than
its image.

# OPTIONS

*-s*, *--source*; *-a*, *--assembly*
	Show source lines; show instructions. The default is both.

*-w*, *--whole*
	Show whole functions. This is the default with a _symbol_.

*-C*, *--context* _n_
	Show only the hot parts, with _n_ rows around each. The default is 3.

*-t*, *--threshold* _percent_
	Show each function with this share of the profile; 0 shows all. By default
	there are at most five.

*--intel*
	Use Intel's syntax for x86.

*--color* *auto*|*always*|*never*
	With *auto*, a terminal gets colour unless *NO_COLOR* is set.

*--full-names*
	Shorten no name and no line.

*--format* *text*|*csv*
	CSV has a row for each line and instruction with samples, in every function.
	Notes then go to standard error.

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
$ opsis annotate --source --context 1
...
total in scale: 98.31% of the profile, 758 samples
hottest line: scale.cc:13, 78.23% of the function

   total    self  samples   line  ./scale.cc
                              12
  78.23%  78.23%      593     13      for (double value : values)
  21.77%                      14          sum += clamp(value);
                              15      return sum;

   total    self  samples   line  clamp (inlined), ./scale.cc
                               5  {
  21.77%  21.77%      165      6      return x < 0 ? 0 : x / (1 + x);
                               7  }
```

# SEE ALSO

*opsis*(1), *opsis-report*(1), *opannotate*(1), and _annotate.md_ in the manual.
