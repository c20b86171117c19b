opsis-events(1)

# NAME

opsis-events - list the events that this machine can sample and count

# SYNOPSIS

*opsis events* [_option_]... [_word_]...

# DESCRIPTION

Lists the names that *-e* takes in *opsis-record*(1) and *opsis-count*(1): the
kernel's generic events that can be opened here, then, if the CPU has counters,
its vendor's events and their unit masks.

With words, it lists the events that have one of them in their name or
description, or as their kind: *software*, *hardware* or *vendor*.

# OPTIONS

*-a*, *--all*
	Also list those that this machine cannot count.

*-c*, *--cpu-type* _name_
	List the events of another CPU of this architecture, by libpfm4's name for
	it, such as *skl*, *icx* or *amd64_fam19h_zen3*. It implies *--all*.

*--format* *text*|*csv*|*json*
	CSV and JSON have _name_, _kind_, _available_ and _description_, and the
	_type_, _config_ and _config1_ of *perf_event_open*(2).

# EXIT STATUS

0, or 1 if nothing matches or no event may be opened, or 2 on bad usage.

# EXAMPLE

```
$ opsis events fault
software events:
  page-faults              Page faults
  minor-faults             Page faults that read no disk
  major-faults             Page faults that wait for a disk
opsis: this machine has no hardware counters; --all lists their events too
```

# SEE ALSO

*opsis*(1), *ophelp*(1), and _counting.md_ in the manual.
