#pragma once

// Shared with the agent. This is both C and C++.

enum { JVM_COUNTER_PAGE_BYTES = 4096, JVM_COUNTER_PAGES = 8 };
