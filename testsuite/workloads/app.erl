#!/usr/bin/env escript
%% Spends 75% of its time in three/2 and 25% in one/2.
-mode(compile).

three(0, X) -> X;
three(N, X) -> three(N - 1, (X * 31 + N) band 16#ffffff).

one(0, X) -> X;
one(N, X) -> one(N - 1, (X * 31 + N) band 16#ffffff).

main([Rounds]) ->
	[three(300000, 1) + one(100000, 2) || _ <- lists:seq(1, list_to_integer(Rounds))].
