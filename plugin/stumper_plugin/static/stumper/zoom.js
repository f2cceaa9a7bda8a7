const STEP_PIXELS = 80;
const MOVES = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Lets people drag the zoomed image, and zoom and pan by keyboard. @param {HTMLElement} picture */
export function enableZoom(picture) {
  const image = window.Htx.annotationStore.selected.names.get("image");
  const tools = image.getToolsManager();
  tools.selectTool(tools.allTools().find((tool) => tool.toolName === "ZoomPanTool"), true);
  keepFitted(picture, image);
  picture.tabIndex = 0;
  picture.role = "group";
  picture.ariaLabel = "The image. Plus and minus zoom, the arrow keys move, and 0 resets.";
  picture.onkeydown = (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    if (event.key in MOVES) {
      const [x, y] = MOVES[event.key];
      image.setZoomPosition(image.zoomingPositionX + x * STEP_PIXELS, image.zoomingPositionY + y * STEP_PIXELS);
    } else if (event.key === "+" || event.key === "=") image.handleZoom(1);
    else if (event.key === "-") image.handleZoom(-1);
    else if (event.key === "0") image.sizeToFit();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
}

/** Label Studio fits an image before its toolbar has taken room, which would cut the edges off. */
function keepFitted(picture, image) {
  let fitted;
  const timer = setInterval(() => {
    if (!picture.isConnected || window.Htx.annotationStore.selected?.names.get("image") !== image) return clearInterval(timer);
    if (fitted !== image.containerWidth && image.imageIsLoaded) {
      fitted = image.containerWidth;
      image.sizeToFit();
    }
  }, 100);
}
