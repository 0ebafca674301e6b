"""Raw tables of text become events, or rejections with a reason. No I/O."""
