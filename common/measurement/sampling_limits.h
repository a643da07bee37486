/* How often krun samples at most. It refuses more, so the viewers never advise more. */
#pragma once

enum { FASTEST_RATE = 10000, SHORTEST_PERIOD_NS = 1000000000 / FASTEST_RATE };

/* Below these periods, taking a sample would itself cause the next. */
enum { SHORTEST_FOR_CYCLES = 10000, SHORTEST_FOR_HARDWARE = 1000 };

/* Each SPE core has a shortest period of its own (PMSIDR_EL1.Interval), and none a longer one. */
enum { SHORTEST_FOR_ANY_SPE = 4096 };
