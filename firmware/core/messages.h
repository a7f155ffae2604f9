/* Generated from hil/link/messages.py by `make header`. Do not edit. */
#ifndef MESSAGES_H
#define MESSAGES_H

#include <stdint.h>

#define PROTOCOL_VERSION 2
#define FRAME_MAX 168
#define COMMAND_AGE_MAX_US 45000
#define COMMAND_TIMEOUT_US 60000
#define NO_DELAY 65535
#define TEST_DUTY_MAX 220
#define PARKED_S_MAX 600
#define STORE_BYTES 4096
#define POLICY_WIDTH 32
#define POLICY_ONE 4096
#define TANH_STEPS 128
#define X_SCALE 5000
#define SPEED_SCALE 5000
#define TILT_SCALE 10000
#define RATE_SCALE 1500
#define ACCEL_COUNTS_PER_G 8192
#define GYRO_COUNTS_PER_RAD_S 1879
#define TICK_US 5000
#define TICK_S 0.005f
#define DUTY_MAX 255
#define DUTY_SLEW 96
#define FRICTION_RAMP_M_S 0.05f
#define FORCE_MAX 10.0f
#define SPEED_SMOOTHING 0.4f
#define TILT_BRAKING 0.016f
#define STOPPING_S 0.5f

enum {
    KIND_HELLO = 1,
    KIND_CONFIG = 2,
    KIND_REQUEST = 3,
    KIND_COMMAND = 4,
    KIND_TEST = 5,
    KIND_LAUNCH = 6,
    KIND_PROBE = 7,
    KIND_CUE = 8,
    KIND_PARK = 9,
    KIND_IDENTITY = 129,
    KIND_ACK = 130,
    KIND_TELEMETRY = 131,
    KIND_RAW = 132,
    KIND_ANSWER = 133,
};

enum {
    MODE_OFF = 0,
    MODE_HOLD = 1,
    MODE_HOST = 2,
    MODE_FAULT = 3,
};

enum {
    CAUSE_NONE = 0,
    CAUSE_TILT = 1,
    CAUSE_SPEED = 2,
    CAUSE_TRAVEL = 3,
    CAUSE_ENVELOPE = 4,
    CAUSE_LATE = 5,
    CAUSE_BATTERY_LOW = 6,
    CAUSE_FALL = 7,
    CAUSE_LIFT = 8,
    CAUSE_STALL_LEFT = 9,
    CAUSE_STALL_RIGHT = 10,
    CAUSE_WIRING = 11,
    CAUSE_IMU = 12,
    CAUSE_BATTERY_FLAT = 13,
    CAUSE_BATTERY_OFF = 14,
    CAUSE_HOST_LOST = 15,
};

enum {
    FLAG_CONFIGURED = 1,
    FLAG_WAITING = 2,
    FLAG_MUST_LIE = 4,
    FLAG_AIRBORNE = 8,
    FLAG_READY = 16,
    FLAG_BATTERY_LOW = 32,
    FLAG_ON_BOARD = 64,
    FLAG_TESTING = 128,
    FLAG_PARKED = 256,
};

enum {
    WANT_NOTHING = 0,
    WANT_STOP = 1,
    WANT_STAND = 2,
    WANT_HOLD = 3,
    WANT_STORED_CONFIG = 4,
};

enum {
    ACTIVATION_LINEAR = 0,
    ACTIVATION_RELU = 1,
    ACTIVATION_TANH = 2,
};

typedef struct {
    uint32_t nonce;
} Hello;
_Static_assert(sizeof(Hello) == 4, "padding in Hello");

typedef struct {
    float metres_per_edge;
    float turn_per_edge;
    float balance_point;
    float force_per_volt;
    float back_emf;
    float friction;
    float dead_band;
    float radius;
    float rate_weight;
    float speed_weight;
    float lean_max;
    float tilt_max;
    float speed_max;
    float travel_max;
    float gain_x;
    float gain_speed;
    float gain_tilt;
    float gain_rate;
    float gain_heading;
    float force_max;
    float force_per_accel;
    float force_per_pitch_accel;
    float accel_per_tilt;
    float tilt_per_pitch_accel;
    float fall_tilt;
    float top_speed;
    float motor_response;
    float upright_max;
    float trial_turn;
    float gentle_share;
    float climb_max;
    float slip_max;
    float volts_per_count;
    float nominal_v;
    float low_v;
    float flat_v;
    uint16_t host_timeout_ticks;
    uint16_t reversal_ticks;
    uint8_t slack_edges;
    uint8_t period_ticks;
    int16_t forward_offset;
    int16_t left_offset;
    int16_t up_offset;
    int8_t forward_axis;
    int8_t left_axis;
    int8_t up_axis;
    int8_t left_motor;
    int8_t right_motor;
    int8_t left_encoder;
    int8_t right_encoder;
    uint8_t single_channel;
} Config;
_Static_assert(sizeof(Config) == 164, "padding in Config");

typedef struct {
    uint8_t want;
} Request;
_Static_assert(sizeof(Request) == 1, "padding in Request");

typedef struct {
    uint16_t answers;
    int16_t duty;
    uint16_t episode;
} Command;
_Static_assert(sizeof(Command) == 6, "padding in Command");

typedef struct {
    int16_t duty_0;
    int16_t duty_1;
} Test;
_Static_assert(sizeof(Test) == 4, "padding in Test");

typedef struct {
    int16_t goal;
    uint16_t episode;
} Launch;
_Static_assert(sizeof(Launch) == 4, "padding in Launch");

typedef struct {
    int16_t x;
    int16_t speed;
    int16_t tilt;
    int16_t tilt_rate;
} Probe;
_Static_assert(sizeof(Probe) == 8, "padding in Probe");

typedef struct {
    uint16_t pose;
    uint16_t distance_mm;
} Cue;
_Static_assert(sizeof(Cue) == 4, "padding in Cue");

typedef struct {
    uint16_t seconds;
} Park;
_Static_assert(sizeof(Park) == 2, "padding in Park");

typedef struct {
    uint32_t nonce;
    uint16_t version;
    uint16_t watchdog_reset;
    uint32_t pin_hash;
    uint32_t image_id;
    uint32_t policy_crc;
} Identity;
_Static_assert(sizeof(Identity) == 20, "padding in Identity");

typedef struct {
    uint16_t crc;
    uint16_t accepted;
} Ack;
_Static_assert(sizeof(Ack) == 4, "padding in Ack");

typedef struct {
    uint16_t sequence;
    uint16_t episode;
    int16_t x;
    int16_t speed;
    int16_t tilt;
    int16_t tilt_rate;
    int16_t balance_point;
    int16_t duty;
    uint16_t delay_us;
    uint16_t battery_mv;
    uint16_t standing_s;
    uint16_t flags;
    uint8_t mode;
    uint8_t cause;
    uint8_t bad_frames;
    uint8_t late_commands;
    int16_t force_cn;
} Telemetry;
_Static_assert(sizeof(Telemetry) == 30, "padding in Telemetry");

typedef struct {
    int16_t accel_x;
    int16_t accel_y;
    int16_t accel_z;
    int16_t gyro_x;
    int16_t gyro_y;
    int16_t gyro_z;
    uint16_t edges_0;
    uint16_t edges_1;
    uint16_t battery;
    uint16_t imu_ok;
} Raw;
_Static_assert(sizeof(Raw) == 20, "padding in Raw");

typedef struct {
    int16_t force_mn;
    uint16_t crc;
} Answer;
_Static_assert(sizeof(Answer) == 4, "padding in Answer");

typedef struct {
    uint32_t crc;
    uint16_t length;
    uint16_t version;
    uint32_t pin_hash;
    float force_max;
    float force_step;
} Stored;
_Static_assert(sizeof(Stored) == 20, "padding in Stored");

typedef struct {
    uint8_t inputs;
    uint8_t outputs;
    uint8_t shift;
    uint8_t activation;
} StoredLayer;
_Static_assert(sizeof(StoredLayer) == 4, "padding in StoredLayer");

#endif
