// Spends its time in a generic method, behind a trait.
use std::time::{Duration, Instant};

trait Step {
    fn step(&mut self);
}

struct Grid<T>(T);

impl<T: Copy> Step for Grid<T> {
    #[inline(never)]
    fn step(&mut self) {
        for _ in 0..1_000_000 {
            unsafe { std::ptr::read_volatile(&self.0) };
        }
    }
}

fn main() {
    let start = Instant::now();
    let mut grid = Grid(1u64);
    while start.elapsed() < Duration::from_millis(400) {
        grid.step();
    }
}
