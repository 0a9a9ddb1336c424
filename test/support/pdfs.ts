import { inspect } from "node:util";
import { vi } from "vitest";
import * as pdf from "../../lib/render/page/pdf.js";

/**
 * For a test that reads no PDF: laying one out takes longer than all else in a close. Until the test ends, a page's
 * PDF holds the page as text, so it still differs whenever the page does.
 */
export function skipPdfLayout() {
  vi.spyOn(pdf, "renderPdf").mockImplementation(async (page) =>
    Buffer.from(`%PDF-${inspect(page, { depth: null, maxArrayLength: null })}`),
  );
}
