constexpr float stride = 0.75f;
