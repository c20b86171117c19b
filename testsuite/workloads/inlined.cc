// Spends 300 ms in a template that is inlined twice over, and 100 ms in its caller's own code.
#include "spin.h"

namespace geometry
{
template <typename Number> struct Grid {
	__attribute__((always_inline)) void innermost()
	{
		SPIN(300); // the hot line
	}

	__attribute__((always_inline)) void middle()
	{
		innermost();
	}
};

template <typename Number> FRAME void outer(Grid<Number> &grid, const char *)
{
	SPIN(100);     // the warm line
	grid.middle(); // the call
}
} // namespace geometry

int main()
{
	geometry::Grid<double> grid;

	geometry::outer(grid, "");
}
