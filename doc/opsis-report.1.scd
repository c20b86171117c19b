opsis-report(1)

# NAME

opsis-report - show where the time went

# SYNOPSIS

*opsis report* [_option_]... [_spec_]...

# DESCRIPTION

Prints a line on the session's quality, then its functions by self time.

# VIEWS

*--regions*
	A row for each region, with its count, durations and samples.

*--images*
	A row for each image.

*-c*, *--callgraph*
	Total and self time, the callee tree and the caller tree.

*--callees*, *--callers*
	Only that tree.

*-g*, *--debug-info*
	Add each function's hottest source line.

*--inline*
	Show inlined calls as functions.

*--by* _list_
	Split by *process*, *name*, *thread*, *cpu*, *image*, *event*, *line* or
	*time*[*=*_length_].

# FILTERS

Each takes a comma-separated list. Names are shell patterns.

*--process* _list_, *--thread* _list_
	By id or name.

*--cpu* _list_
	Such as 0,2-5.

*--region* _list_
	By the names of the regions that a sample is inside.

*--slower-than* _time_
	Only inside regions that took longer, such as *20ms*.

*--image* _list_
	By the path or name of the sampled image. An embedded one also goes by its
	container, and by CONTAINER@0xOFFSET.

*--event* _list_
	By name.

*--time* _from_*-*_to_
	From the start of the run. Either may be left out.

A _spec_ is _tag_*:*_list_, with the tag *process*, *tgid*, *thread*, *tid*, *cpu*,
*event*, *time*, *region*, *image* (the program), *lib-image* or *image-exclude*; or it is a
pattern for a program or library.

# OUTPUT

*-t*, *--threshold* _percent_
	Hide what has a smaller share. 0 shows everything.

*-s*, *--sort* *self*|*total*|*symbol*|*image*
	The order of rows. *-r*, *--reverse* turns it round.

*--full-names*
	Shorten no name or path in text.

*--format* *text*|*csv*|*json*|*xml*
	With all but text, the quality line goes to standard error. XML is that of
	*opreport*(1).

*-o*, *--output* _file_
	Write to _file_, which appears only once it is complete.

# SESSION AND FILES

*--session-dir* _dir_
	Read _dir/current_, or _dir_ itself if it is a session or the file that
	*opsis-archive*(1) wrote.

*-R*, *--root* _dir_
	Look for programs, debug files and sources under _dir_, and not under _/_.

*-p*, *--image-path* _list_
	Look for programs in these folders too, by name.

*--debug-dir* _dir_
	Name stripped images from the debug files or unstripped programs in _dir_,
	found by build id. With *DEBUGINFOD_URLS* set, those servers are asked too.

*--source-map* _from_=_to_
	Sources that were compiled in _from_ are now in _to_.

# EXAMPLE

```
$ opsis report --threshold 1.3
6855 samples, 0 lost, 67.3% named, 99.8% whole stacks (1.5% inferred), ...

Shares of 6.86 s of cpu-clock in g++ -O2 -c big.cc
    self  samples  image      symbol
   2.29%      157  libc.so.6  _int_malloc
   1.36%       93  cc1plus    ggc_internal_alloc
   1.36%       93  cc1plus    gt_ggc_mx_lang_tree_node
   1.34%       92  cc1plus    push_to_top_level
```

# SEE ALSO

*opsis*(1), and _reports.md_ in the manual.
