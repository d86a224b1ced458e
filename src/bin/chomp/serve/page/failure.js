// Why a question got no answer.

export class Failure extends Error {
  /**
   * @param {string} code One of the API's codes, or of the page's own.
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}
