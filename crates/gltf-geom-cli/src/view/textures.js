// Base colour textures, which the browser decodes. The scene is drawn without each until it is ready.

// Unit 0 holds the matrices.
const TEXTURE_UNIT = 1;

// glTF has straight alpha, and says to ignore the colour profiles of images.
const AS_STORED = { premultiplyAlpha: "none", colorSpaceConversion: "none" };

class Textures {
  constructor(gl) {
    Object.assign(this, { gl, images: [], samplers: new Map() });
    gl.activeTexture(gl.TEXTURE0 + TEXTURE_UNIT);
    this.white = this.upload(new ImageData(new Uint8ClampedArray([255, 255, 255, 255]), 1));
  }

  // One at a time, so that only one decoded image is in memory.
  async load(images, redraw, warn) {
    for (const [n, { index, size }] of images.entries()) {
      try {
        const bitmap = await this.decode(embeddedBytes(`image ${n}`, size));
        this.images[n] = this.upload(bitmap);
        bitmap.close();
        redraw();
      } catch {
        warn(`ignored an image: /images/${index}: this browser cannot decode it`);
      }
    }
  }

  async decode(bytes) {
    const bitmap = await createImageBitmap(new Blob([bytes]), AS_STORED);
    const most = this.gl.getParameter(this.gl.MAX_TEXTURE_SIZE);
    if (bitmap.width <= most && bitmap.height <= most) return bitmap;
    const [resizeWidth, resizeHeight] = [Math.min(bitmap.width, most), Math.min(bitmap.height, most)];
    return createImageBitmap(bitmap, { ...AS_STORED, resizeWidth, resizeHeight, resizeQuality: "high" }).finally(() => bitmap.close());
  }

  // With an sRGB format, the GPU makes texels linear before it filters them.
  upload(pixels) {
    const { gl } = this;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    gl.generateMipmap(gl.TEXTURE_2D);
    return texture;
  }

  // Binds a material's texture, or white if it has none yet.
  bind(texture) {
    const { gl } = this;
    gl.bindTexture(gl.TEXTURE_2D, this.images[texture?.image] ?? this.white);
    gl.bindSampler(TEXTURE_UNIT, texture ? this.sampler(texture) : null);
  }

  sampler({ filters, wraps }) {
    const { gl, samplers } = this;
    const key = [...filters, ...wraps].join();
    if (!samplers.has(key)) {
      const sampler = gl.createSampler();
      gl.samplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, filters[0] ?? gl.LINEAR);
      gl.samplerParameteri(sampler, gl.TEXTURE_MIN_FILTER, filters[1] ?? gl.LINEAR_MIPMAP_LINEAR);
      gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_S, wraps[0]);
      gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_T, wraps[1]);
      samplers.set(key, sampler);
    }
    return samplers.get(key);
  }
}
