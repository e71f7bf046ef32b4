#pragma once

// Shared with the agent. This is both C and C++.

/// These pages are the unit of copying. A page of the kernel's is one or several of them.
enum { JVM_COUNTER_PAGE_BYTES = 4096, JVM_COUNTER_PAGES = 8 };
