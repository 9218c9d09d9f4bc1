// What tests need beyond source.h.

#include "gmock/gmock.h"
#include "gtest/gtest.h"
