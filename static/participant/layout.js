// Gives images equal boxes, as large as the stage allows.

const GAP_PX = 12;

function largestScale(shapes, stage, captionPx) {
  const width = Math.max(...shapes.map((shape) => shape.width));
  const height = Math.max(...shapes.map((shape) => shape.height));
  const options = shapes.map((_, index) => {
    const columns = index + 1;
    const rows = Math.ceil(shapes.length / columns);
    const scale = Math.min(
      (stage.width - GAP_PX * (columns - 1)) / columns / width,
      ((stage.height - GAP_PX * (rows - 1)) / rows - captionPx) / height,
    );
    return { columns, scale, width: width * scale, height: height * scale };
  });
  return options.reduce((best, option) => (option.scale >= best.scale ? option : best));
}

// Returns a function that fits them again at once.
export function fit(stage, images, captionPx, signal) {
  // Pictures of different shapes get the same area, so that none wins by size.
  const shapes = images.map(({ naturalWidth, naturalHeight }) => {
    const side = Math.sqrt(naturalWidth * naturalHeight);
    return { width: naturalWidth / side, height: naturalHeight / side };
  });
  const resize = () => {
    const box = largestScale(shapes, stage.getBoundingClientRect(), captionPx);
    const [width, height] = [Math.floor(box.width), Math.floor(box.height)];
    stage.style.setProperty("--box-width", `${width}px`);
    stage.style.setProperty("--box-height", `${height}px`);
    stage.style.setProperty("--row-width", `${box.columns * (width + GAP_PX) - GAP_PX}px`);
    stage.style.setProperty("--caption", `${captionPx}px`);
    stage.style.setProperty("--gap", `${GAP_PX}px`);
    images.forEach((image, index) => {
      image.style.width = `${Math.floor(shapes[index].width * box.scale)}px`;
      image.style.height = `${Math.floor(shapes[index].height * box.scale)}px`;
    });
  };
  resize();
  const observer = new ResizeObserver(resize);
  observer.observe(stage);
  signal.addEventListener("abort", () => observer.disconnect());
  return resize;
}
