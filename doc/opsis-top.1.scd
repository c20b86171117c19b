opsis-top(1)

# NAME

opsis-top - watch the hottest functions, live

# SYNOPSIS

*opsis top* [_option_]... [*--*] _command_ [_argument_]...

*opsis top* [_option_]... *-p* _pid_[,_pid_]... | *-s* | *--cgroup* _path_

*opsis top* [_option_]... [*--session-dir* _dir_]

# DESCRIPTION

Shows the functions that took the most time in the last five seconds, and renews
the list each second. Keys lead to a function's callers, its callees and its
code. Percentages are shares of all the samples of the time on show.

The first two forms record as *opsis-record*(1) does, into a private folder in
*$TMPDIR* or _/tmp_. No session of yours is touched. The folder grows as a
session does, and is removed at the end, even if *top* is killed.

The third form only reads. It follows what *opsis record* writes in _dir_, by
default _opsis_data_, and moves on to each later recording there, and to each
session of a series, once that has samples. It then returns to the list of
functions. _dir_ may also be an archive.

When a recording ends, the view stays, and switches to all of its time.

A _command_ has no terminal. What it would write there is kept, up to the last
64 KB: *o* shows that, and it is printed at the end, with control characters
escaped. What it would read from there is empty. Streams that you redirect
remain the command's. When you quit, its process group gets SIGTERM, and SIGKILL
two seconds later. Processes that *top* did not start run on.

# KEYS

|[ *Up*, *Down*, *k*, *j*, *PgUp*, *PgDn*, *Home*, *End*
:[ move
|  *Enter*, *Right*, *c*
:  the function's callers and callees
|  *a*
:  its source and instructions; *n* goes to the next hot row
|  *Esc*, *Left*, *Backspace*
:  back
|  *t*
:  recent time, or all since the start
|  *s*
:  sort by self or by total
|  *f*, *Space*
:  freeze the picture; the recording goes on
|  *o*
:  the command's output
|  *q*, *Ctrl-C*
:  quit

# OPTIONS

*--recent* _time_
	The length of the recent time, such as 2, 30s or 1m. The default is 5 s.

*--all*
	Start with all the time on show.

*-e*, *--event* _event_
	The one event to sample, or to show of a recording. By default that is the
	recording's first.

*-p*, *--pid*, *-s*, *--system-wide*, *--cgroup*, *-F*, *--frequency* and *--no-jit*
are those of *opsis-record*(1).

*--debug-dir* and *--source-map* are those of *opsis-report*(1). *top* does not ask
debuginfod, since a download would hold up the screen.

# EXIT STATUS

0 after you quit, whatever the command's status; 1 on a failure; 2 on bad usage.

# EXAMPLE

```
$ opsis top ./split 2000
opsis top (live, 4 s, cpu-clock): ./split 2000
last 4 s: 765 samples, 0 lost, 19% CPU, 100.0% named, 100.0% whole stacks
   *self   total  samples  image          symbol
  77.65%  78.30%      594  split          sixty
  20.13%  21.57%      154  split          thirty
   0.52%   0.52%        4  [kernel]       _raw_spin_unlock_irqrestore
   0.39%   1.70%        3  [kernel]       handle_softirqs
   0.26%   0.39%        2  [kernel]       tlb_remove_table_rcu
q quit  Enter calls  a annotate  s sort  t all time  f freeze  o output
```

# NOTES

A refresh reads only what was appended since the last. Samples that are no longer
recent, and at least five seconds old, are kept as sums by function, call and
address. So its cost follows the recent samples and the number of distinct
addresses and tasks, and not the length of the run. A name that comes later than
that misses those sums. Where refreshes would take over a tenth of a CPU, they
come less often.

*top* needs ncursesw when opsis is built. *NO_COLOR* turns colours off.

# SEE ALSO

*opsis*(1), *opsis-record*(1), *opsis-report*(1), *opsis-annotate*(1)
