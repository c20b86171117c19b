// A loop on a goroutine's stack, which ends at runtime.goexit.
package main

//go:noinline
func spin() (sum uint64) {
	for i := uint64(0); i < 100000000; i++ {
		sum = sum*sum + i
	}
	return
}

func main() { spin() }
