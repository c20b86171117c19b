opsis-archive(1)

# NAME

opsis-archive - pack a session and its programs into one file

# SYNOPSIS

*opsis archive* *-o* _file_ [_option_]... [_spec_]...

# DESCRIPTION

Writes one zip file with the session, and the code and debug information of the
images that were hit. Every command that reads a session takes it as it is, with
*--session-dir* _file_, on any machine.

The programs' data and constants are left out. The file is private to its owner,
and appears only once it is whole. What cannot be found is told of on standard
error, and is no failure.

A _spec_, as for *opsis-report*(1), keeps only those samples and the files of
their images. It cannot name a time or a region.

# OPTIONS

*-o*, *--output* _file_
	Write to _file_, or with *-* to standard output.

*--sources*
	Add the source files of the functions that were hit.

*-l*, *--list*
	Only list the files that would go in.

*--session-dir* _dir_
	The session to pack: one of opsis or OProfile, or another archive.

*--debug-dir* _dir_
	Look for debug files and unstripped programs in _dir_, by build id.

*--source-map* _from_=_to_
	Sources that were compiled in _from_ are now in _to_.

*-R*, *--root* _dir_
	Look for programs, debug files and sources under _dir_.

*-p*, *--image-path* _list_
	Look for programs in these folders too, by name.

# ENVIRONMENT

*DEBUGINFOD_URLS*
	Servers to ask for what is not on this machine.

# EXAMPLE

```
$ opsis archive -o slow.zip --sources
opsis: archived the session with 2 images, 1 debug file and 2 sources in slow.zip
$ opsis report --session-dir slow.zip --debug-info --inline
404 samples, 0 lost, 100.0% named, 100.0% whole stacks (0.0% inferred), 0.40 s CPU in 0.87 s wall

Shares of 0.40 s of cpu-clock in ./inl
    self  samples  image     source         symbol
  75.00%      303  inl       inlined.cc:9   geometry::Grid<>::innermost (inlined)
  24.50%       99  inl       inlined.cc:20  geometry::outer<>
```

# SEE ALSO

*opsis*(1), *oparchive*(1), and _sharing.md_ in the manual.
