#ifndef BAILIFF_SANDBOX_LENT_DESCRIPTOR_H_
#define BAILIFF_SANDBOX_LENT_DESCRIPTOR_H_

namespace bailiff {

// Far from the numbers that shells and scripts pick.
inline constexpr int kLentDescriptor = 187;

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LENT_DESCRIPTOR_H_
