/* What the device does with each message, and how it replies. */
#include <string.h>

#include "modes.h"
#include "output.h"
#include "regulator.h"
#include "settings.h"

/* The CRC of the frame just received, which names it in a reply. */
static uint16_t received_crc(const Robot *r)
{
    const uint8_t *end = r->decoder.bytes + r->decoder.length;
    return (uint16_t)((uint16_t)end[-2] << 8 | end[-1]);
}

/* Takes the number out of the frame just received, and tells whether a newer frame has come before it.
 * A Steer undoes nothing else, so it makes only older Steers void. */
OUT_OF_LINE static bool overtaken(Robot *r)
{
    Decoder *d = &r->decoder;
    d->bytes[0] -= NUMBERED;
    d->length -= 2;
    uint8_t *end = d->bytes + d->length;
    uint16_t number = (uint16_t)((uint16_t)end[-1] << 8 | end[-2]), newest = r->identity.number;
    end[-2] = end[0];
    end[-1] = end[1];

    uint16_t behind = newest - number;
    bool steers = d->bytes[0] == KIND_STEER;
    if (!newest || (int16_t)behind <= 0)
        r->identity.number = number;
    else if (steers || behind > (uint16_t)(newest - r->ordered))
        return true;
    if (!steers)
        r->ordered = number;
    return false;
}

/* Until this, a host only watches. From now on nothing moves unasked, but a robot that stands is not dropped. */
static void take_charge(Robot *r)
{
    if (!is_alone(r))
        return;
    r->alone = r->must_lie = false;
    if (!balancing(r))
        enter_off(r);
    else if (r->mode == MODE_HOST)
        enter_hold(r, CAUSE_NONE);
}

static void acknowledge(Robot *r, uint16_t crc, bool accepted)
{
    Ack ack = {crc, accepted};
    if (accepted) {
        r->configured = true;
        r->parked_s = 0; /* a new host has taken charge */
    }
    frame_send(r, KIND_ACK, &ack, sizeof ack);
}

static void on_hello(Robot *r, const Hello *hello)
{
    r->identity.nonce = hello->nonce;
    frame_send(r, KIND_IDENTITY, &r->identity, sizeof r->identity);
}

static void on_request(Robot *r, uint8_t want)
{
    if (want == WANT_STOP || (want == WANT_HOLD && !balancing(r) && r->mode != MODE_FAULT)) {
        enter_off(r);
    } else if (want == WANT_HOLD && (r->mode == MODE_HOST || r->hold.stays)) {
        enter_hold(r, CAUSE_NONE);
    } else if (want == WANT_STAY && r->start.stage == STAGE_READY && !r->hold.stays) {
        enter_hold(r, CAUSE_NONE);
        r->hold.stays = true;
        r->hold.stay_x = r->estimator.pose.x;
    } else if (want == WANT_STAND && r->configured && !r->motors.on && !r->waiting) {
        enter_off(r);
        r->waiting = true;
    } else if (want == WANT_ALONE) {
        settings_leave_alone(r);
    } else if (want == WANT_STORED_CONFIG && has_policy(r)) {
        uint16_t crc = received_crc(r);
        acknowledge(r, crc, settings_take_stored(r));
    }
}

/* Only a new episode number takes control from hold, so a take-over outlasts commands still on their way. */
static bool begin_episode(Robot *r, uint16_t episode, Driver driver)
{
    if (episode == r->episode || !r->configured || is_alone(r) || !enter_host(r, driver))
        return false;
    r->episode = episode;
    return true;
}

static void on_command(Robot *r, const Command *command, uint16_t since_tick_us)
{
    uint16_t states_old = r->sequence - command->answers;
    uint32_t age_us = ((uint32_t)states_old * r->config.period_ticks + r->phase) * TICK_US + since_tick_us;
    bool driving = r->mode == MODE_HOST && r->driver == BY_HOST && command->episode == r->episode;
    if (age_us > COMMAND_AGE_MAX_US) {
        r->late_commands++;
    } else if (driving ? states_old < (uint16_t)(r->sequence - r->answered)
                       : begin_episode(r, command->episode, BY_HOST)) {
        r->answered = command->answers;
        r->steers = command->steers;
        r->duty[0] = clip_int(command->duty_left, DUTY_MAX);
        r->duty[1] = clip_int(command->duty_right, DUTY_MAX);
        r->delay_us = (uint16_t)age_us;
        r->command_ticks = 0;
    }
}

static void on_test(Robot *r, const Test *test)
{
    if ((r->mode == MODE_HOST && r->driver == BY_TEST) || enter_host(r, BY_TEST)) {
        r->test_duty[0] = clip_int(test->duty_0, TEST_DUTY_MAX);
        r->test_duty[1] = clip_int(test->duty_1, TEST_DUTY_MAX);
        r->command_ticks = 0;
    }
}

static void on_launch(Robot *r, const Launch *launch)
{
    bool loaded = launch->loaded;
    if ((loaded ? CAN_STORE && r->has_loaded : has_policy(r)) && begin_episode(r, launch->episode, BY_POLICY + loaded))
        r->inputs[INPUT_GOAL] = launch->goal;
}

static void on_regulate(Robot *r, uint16_t episode, const uint8_t *payload)
{
    if (begin_episode(r, episode, BY_REGULATOR)) {
        r->inputs[INPUT_GOAL] = 0;
        regulator_take(&r->memory, payload);
    }
}

static void on_steer(Robot *r, const Steer *steer)
{
    r->inputs[INPUT_SPEED_COMMAND] = steer->speed;
    r->inputs[INPUT_TURN_COMMAND] = steer->turn_rate;
    r->steer_ticks = 0;
}

static void on_pace(Robot *r, const Pace *pace)
{
    if (pace->stride != r->pace.stride)
        r->to_skip = 0;
    r->pace = *pace;
}

OUT_OF_LINE static void on_probe(Robot *r, const uint8_t *payload)
{
    Probe probe;
    memcpy(&probe, payload, sizeof probe);
    uint16_t ahead = probe.step ? probe.step - r->probed : 1;
    if (has_policy(r) && !r->motors.on && ahead <= 1) {
        if (!probe.step)
            policy_reset(&r->memory);
        if (ahead) {
            policy_begin(r, &r->memory);
            while (policy_advance(r, &r->memory, probe.inputs))
                continue;
        }
        r->probed = probe.step;
        Answer answer = {r->memory.values[0], r->memory.values[r->identity.policy_outputs == 2], probe.step};
        frame_send(r, KIND_ANSWER, &answer, sizeof answer);
    }
}

uint8_t robot_receive(Robot *r, uint8_t byte, uint16_t since_tick_us)
{
    uint8_t length = frame_receive(&r->decoder, byte);
    if (!length || (r->decoder.bytes[0] & NUMBERED && (length < 3 || overtaken(r))))
        return 0;
    uint8_t kind = r->decoder.bytes[0], size = r->decoder.length - 3; /* without the kind and the CRC */
    const uint8_t *payload = r->decoder.bytes + 1;
    union {
        Hello hello;
        Command command;
        Test test;
        Launch launch;
        Park park;
        Pace pace;
        Steer steer;
        uint16_t episode; /* with which Regulate begins */
    } m;
    memcpy(&m, payload, sizeof m);

    uint8_t mode = r->mode;
    int16_t left = r->duty[0], right = r->duty[1];
    r->host_ticks = 0;
    if (kind == KIND_CONFIG || (kind == KIND_REQUEST && payload[0] != WANT_NOTHING && payload[0] != WANT_ALONE))
        take_charge(r);
    if (kind == KIND_COMMAND && size == sizeof(Command))
        on_command(r, &m.command, since_tick_us);
    else if (kind == KIND_REQUEST && size == sizeof(Request))
        on_request(r, payload[0]);
    else if (kind == KIND_HELLO && size == sizeof(Hello))
        on_hello(r, &m.hello);
    else if (kind == KIND_TEST && size == sizeof(Test))
        on_test(r, &m.test);
    else if (kind == KIND_LAUNCH && size == sizeof(Launch))
        on_launch(r, &m.launch);
    else if (kind == KIND_REGULATE && size == sizeof(Regulate))
        on_regulate(r, m.episode, payload);
    else if (kind == KIND_STEER && size == sizeof(Steer))
        on_steer(r, &m.steer);
    else if (kind == KIND_PROBE && size == sizeof(Probe))
        on_probe(r, payload);
    else if (kind == KIND_PARK && size == sizeof(Park))
        r->parked_s = m.park.seconds < PARKED_S_MAX ? m.park.seconds : PARKED_S_MAX;
    else if (kind == KIND_PACE && size == sizeof(Pace))
        on_pace(r, &m.pace);
    else if (kind == KIND_CONFIG && size == sizeof(Config))
        acknowledge(r, received_crc(r), settings_take(r, payload));
    if (r->mode != mode || r->duty[0] != left || r->duty[1] != right || kind == KIND_TEST)
        output_update(r);
    return kind;
}
