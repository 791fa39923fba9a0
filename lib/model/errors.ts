/** Why something failed. Codes are stable; later releases may add more. */
export type ErrorCode =
  | 'ERR_NO_SUCH_PROCESS'
  | 'ERR_NOT_A_PROCESS'
  | 'ERR_ACCESS_DENIED'
  | 'ERR_COMMAND_NOT_FOUND'
  | 'ERR_LAUNCH_FAILED'
  | 'ERR_INVALID_ARGUMENT'
  | 'ERR_ADDON_NOT_LOADED'
  | 'ERR_UNSUPPORTED_PLATFORM'
  | 'ERR_SAMPLING_FAILED';

/** Every error that procscope throws or rejects with. */
export class ProcscopeError extends Error {
  override readonly name = 'ProcscopeError';

  constructor(
    /** What went wrong, for programs. */
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
