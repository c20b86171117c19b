opsis-import(1)

# NAME

opsis-import - make one session from those of OProfile, perf and opsis, or from CSV

# SYNOPSIS

*opsis import* [_option_]... _path_...

# DESCRIPTION

Makes one session of all its inputs, which *opsis-report*(1) reads. If one of them
cannot be read, earlier sessions stay as they were.

A folder is a session of opsis or OProfile, or a tree from *oparchive*(1).
*session:*_path_ names one that is not _current_. A file from *opsis-archive*(1)
gives its samples and names.

A CSV file has rows of *image*, *embedded_offset*, *address* and *samples*; *-* is
standard input. The offset is that of *opsis-images*(1), and may be left out. The address is as in
the image's symbol table. Numbers are decimal, or hexadecimal after *0x*.

A _file_ from *perf record* gives its samples: plain, with *-g*, *--call-graph dwarf*
or *-z*, of any events. It may be a pipe from *perf record -o -*. Code is named only
from the files that ran, and a cut file is read as far as it goes. See _perf.md_
in the manual.

A _file_ from *perf record -e intel_pt//u*, or a raw Intel Processor Trace, gives a
session of the regions that its markers bound.

# OPTIONS

*--session-dir* _dir_
	Keep the session in _dir_, which is created, and not in _opsis\_data_.

*-R*, *--root* _dir_
	Look for the inputs' programs under _dir_.

*-p*, *--image-path* _list_
	Look for them by name in these folders too.

*--debug-dir* _dir_, *--source-map* _from_=_to_
	As in *opsis-report*(1), for inputs that are sessions.

*--program* _file_
	Read a raw trace of one thread, whose marker routines are in _file_.

*--load-address* _address_
	Where the first byte of that file was. The default is as it was linked.

*--tsc-hz* _n_
	The rate of the time-stamp counter. A raw trace needs it.

*--tsc-ratio* _n_:_d_, *--mtc-period* _n_
	For a raw trace's MTC packets: that rate to the crystal's, and their setting.

*--nominal-ratio* _n_
	For its CYC packets: the processor's highest non-turbo ratio.

# EXAMPLE

```
$ cat samples.csv
image,embedded_offset,address,samples
cell_app,0x280,0x100,750
cell_app,0x700,0x100,250
$ opsis import samples.csv && opsis report
```

# SEE ALSO

*opsis*(1), and _importing.md_, _embedded-images.md_ and _markers.md_ in the manual.
