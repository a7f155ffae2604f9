"""Recordings: a folder with one CSV row for each state, the profile and the settings."""

FORMAT = 1
TICKS_FILE, PROFILE_FILE, SETTINGS_FILE = "ticks.csv", "profile.toml", "settings.json"
FITTED_FILE, RETRAINED_FILE = "fitted.toml", "retrained.npz"  # only after fine-tuning

# x and goal are measured from home. Duty, delay and force are those in force as the tick ended.
COLUMNS = (
    *("time_s", "episode", "mode", "cause", "x", "x_dot", "theta", "theta_dot", "balance_point"),
    *("duty", "delay_ms", "battery_v", "goal", "force", "link_errors"),
)
