#ifndef BAILIFF_SANDBOX_LENT_DESCRIPTOR_H_
#define BAILIFF_SANDBOX_LENT_DESCRIPTOR_H_

namespace bailiff {

// Far from the numbers that shells and scripts pick.
inline constexpr int kLentDescriptor = 187;
// It is an O_PATH descriptor of a memfd with this name. The broker opens that
// only for the command's first program, so no other can speak for it.
inline constexpr char kLentFile[] = "bailiff-lent";

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LENT_DESCRIPTOR_H_
