/** An ISO 8601 duration of the kind that policies take, such as PT1H30M. */
export function durationMs(text: string): number | undefined {
  const [whole, hours = 0, minutes = 0, seconds = 0] = /^PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?$/.exec(text) ?? []
  return whole === undefined ? undefined : 1000 * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
}
