oparchive(1)

# NAME

oparchive - copy a session and its programs into a folder

# SYNOPSIS

*oparchive* *-o* _dir_ [_option_]... [_spec_]...

# DESCRIPTION

Makes _dir_ stand for */* on another machine: each binary that was hit is copied
whole to its own path under it, its debug file to *.debug/* beside it, and the
session to *var/lib/oprofile/*. Read it with *archive:*_dir_. Generated code keeps
its names.

The session may be one of opsis or of OProfile. It is stored in opsis's format,
which OProfile's own tools cannot read.

_dir_ may be new, empty, or an earlier archive. In that, the session of the same
name and the files at the same paths are replaced. Nothing appears before all is
copied, and all is private to its owner.

A _spec_ keeps only those samples and the files of their images.

# OPTIONS

*-o*, *--output-directory* _dir_
	Write the archive in _dir_.

*-x*, *--exclude-dependent*
	Leave out the samples and files of libraries and the kernel.

*-l*, *--list-files*
	Only list the session's folder and the files that would go in.

*--sources*
	Add the source files of the functions that were hit.

*-V*, *--verbose* _list_
	Accepted, and has no effect.

*--session-dir*, *-R*, *--root*, *-p*, *--image-path*, *--debug-dir*, *--source-map*
	As in *opsis-archive*(1).

# EXAMPLE

```
$ oparchive -x -o before
opsis: archived the session with 1 image, 0 debug files and 0 sources in before
$ opreport -l archive:before
```

# SEE ALSO

*opsis-archive*(1), *opreport*(1), and _sharing.md_ in the manual.
