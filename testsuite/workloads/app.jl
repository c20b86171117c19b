# Spends 75% of its time in three() and 25% in one().
@noinline function three(n, x)
	for i in 1:n
		x = (x * 31 + i) ⊻ (x >> 3)
	end
	x
end

@noinline function one(n, x)
	for i in 1:n
		x = (x * 31 + i) ⊻ (x >> 3)
	end
	x
end

main(rounds) = sum(three(300000, i) + one(100000, i) for i in 1:rounds)
println(main(parse(Int, ARGS[1])))
