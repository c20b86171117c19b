opsis-diff(1)

# NAME

opsis-diff - show what changed between two sessions

# SYNOPSIS

*opsis diff* [_option_]... [_dir_a_ [_dir_b_ [_spec_]...]]

# DESCRIPTION

Compares the session in _dir_a_ with the later one in _dir_b_: first wall and CPU
time, then functions, with the largest absolute change on top. Functions are
matched by name, across rebuilds. Where a session has several runs, amounts are
means for one run.

Each of the two is anything that *--session-dir* takes, or *archive:*_path_ or
*session:*_name_. Without _dir_b_, the current session is the later one. Without
either, the previous session is compared with the current one. A _spec_ with a tag,
such as *image:app*, may stand anywhere.

A row marked *\** changed beyond noise. One marked *?* has too few samples to
tell. A single run does not show how much the machine varies, so on a shared
machine record each side with *--repeat 5*.

# OPTIONS

*--total*
	Compare each function with all that it calls, and not its own time.

*--fail-above* _percent_
	Exit with 1 if the selected samples as a whole grew by more than _percent_,
	and beyond noise; also if there are too few to judge.

*-t*, *--threshold* _percent_
	In text, hide rows that are not significant and changed by less than this
	share of the whole. The default is 0.5, with at least ten rows where so many
	have enough samples.

*--full-names*
	Show whole names and paths in text.

*--format* text|csv|json|html
	CSV and JSON hold all rows, and send the quality lines to standard error.
	HTML is one page with a differential flame graph.

These are as in *opsis-report*(1), and apply to both sessions:

Session and files
	*--session-dir*, *-R*, *--root*, *-p*, *--image-path*, *--debug-dir*, *--source-map*

Filters
	*--process*, *--thread*, *--cpu*, *--image*, *--event*, *--time*, *--region*,
	*--slower-than*, and _spec_

Output
	*--inline*, *-o*, *--output*

# EXIT STATUS

0, unless *--fail-above* says otherwise; 1 on a failure; 2 on bad usage.

# EXAMPLE

```
$ opsis record -q --repeat 5 ./work
$ opsis record -q --repeat 5 ./work 150
$ opsis diff
before: opsis_data/previous (./work)
1421 samples, 0 lost, 100.0% named, 100.0% whole stacks (0.0% inferred), 1.42 s
  CPU in 4.71 s wall
after: opsis_data/current (./work 150)
1589 samples, 0 lost, 100.0% named, 100.0% whole stacks (0.0% inferred), 1.59 s
  CPU in 4.00 s wall

    before     after    change           means of 5 and 5 runs
    943 ms    801 ms   -142 ms  -15.1%   wall time, spread 48.6% and 18.6%
    284 ms    318 ms    +34 ms  +12.2%   CPU time, spread 4.8% and 2.1%
    284 ms    318 ms    +34 ms  +11.8%   sampled cpu-clock, spread 4.4% and 2.4%

    before     after    change           image  symbol (self)
    102 ms    148 ms    +45 ms  +44.3% * work   hash
     67 ms     60 ms     -8 ms  -11.6%   work   count_up
     68 ms     66 ms     -1 ms   -2.1%   work   divide
     42 ms     41 ms     -1 ms   -2.8%   work   scatter
                                         21 more; '--threshold 0' shows them

* Changed beyond noise: 1 of 4 compared. ? Too few samples to tell.
```

# SEE ALSO

*opsis*(1), *opsis-record*(1), and _diff.md_ in the manual.
