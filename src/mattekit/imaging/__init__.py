"""Operations on pictures and masks that know nothing of matting."""
