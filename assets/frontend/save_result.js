// Downloads the document in `payload` as HTML or PNG. Returns "", to release the payload.
// A picture with a `size` in pixels has the document centered on white, and scaled to fit.
async (payload) => {
  const PICTURE_WIDTH_PX = 900;
  const MAX_CANVAS_HEIGHT_PX = 32000;
  const MAX_PICTURE_SCALE = 2;
  const MIN_PICTURE_SCALE = 0.75; // below this, labels are illegible
  const STATUS_DURATION_MS = 10000;
  const OBJECT_URL_LIFETIME_MS = 60000;
  const XML_INVALID_CHARACTERS = /[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;
  const { name, format, html, message, size } = JSON.parse(payload);
  const createElement = (tagName, properties) => Object.assign(document.createElement(tagName), properties);

  // Returns the page's @font-face rule with the font inlined, as a picture can load no resource.
  async function buildFontRule() {
    const rules = [...document.getElementById("document-style").sheet.cssRules];
    const { cssText } = rules.find((rule) => rule instanceof CSSFontFaceRule);
    const [, url] = cssText.match(/url\("(.+?)"\)/);
    const reader = new FileReader();
    reader.readAsDataURL(await (await fetch(url)).blob());
    await new Promise((resolve) => (reader.onload = resolve));
    return cssText.replace(url, reader.result);
  }

  // Lays `content` out in an empty iframe, because the page's styles do not apply to the picture.
  async function measureHeight(content) {
    const iframe = document.body.appendChild(createElement("iframe"));
    iframe.style.cssText = `position:fixed;visibility:hidden;border:0;width:${PICTURE_WIDTH_PX}px`;
    iframe.contentDocument.write("<!doctype html><body style='margin:0;overflow:hidden'>");
    iframe.contentDocument.body.append(content);
    await Promise.allSettled([...iframe.contentDocument.fonts].map((font) => font.load()));
    const height = content.offsetHeight;
    iframe.remove();
    return height;
  }

  // Returns the PNG, or null if the document is too long.
  async function drawPicture() {
    const content = new DOMParser().parseFromString(html, "text/html").querySelector("main");
    content.querySelector("style").append(await buildFontRule());
    const height = await measureHeight(content);
    const scale = Math.min(MAX_PICTURE_SCALE, (size?.height ?? MAX_CANVAS_HEIGHT_PX) / height);
    if (scale < MIN_PICTURE_SCALE) return null;
    const markup = new XMLSerializer().serializeToString(content).replace(XML_INVALID_CHARACTERS, " ");
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${PICTURE_WIDTH_PX}" height="${height}">
      <foreignObject width="100%" height="100%">${markup.toWellFormed()}</foreignObject></svg>`;
    const image = createElement("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
    await image.decode();
    const imageSize = { width: Math.floor(scale * PICTURE_WIDTH_PX), height: Math.floor(scale * height) };
    const canvas = createElement("canvas", size ?? imageSize);
    const context = canvas.getContext("2d");
    if (!context) return null;
    context.fillStyle = "#fff";
    context.fillRect(0, 0, canvas.width, canvas.height);
    const offsets = [(canvas.width - imageSize.width) / 2, (canvas.height - imageSize.height) / 2];
    context.drawImage(image, ...offsets, imageSize.width, imageSize.height);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  const isPicture = format === "picture";
  const blob = html && (isPicture ? await drawPicture() : new Blob([html], { type: "text/html" }));
  if (blob) {
    const href = URL.createObjectURL(blob);
    createElement("a", { href, download: `${name}.${isPicture ? "png" : "html"}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
  } else {
    const statusElement = document.querySelector(`#${name}-export-buttons [role=status]`);
    statusElement.textContent = message;
    setTimeout(() => (statusElement.textContent = ""), STATUS_DURATION_MS);
  }
  return "";
}
