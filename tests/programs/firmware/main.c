/* A fan controller that logs temperatures until its log is full, and then crashes. */
#include "board.h"
#include "kernel.h"

enum {
    LOG_SIZE = 12,
    SENSORS = 2,
    TARGET = 40,
};

struct record {
    uint32_t time, temperature;
};

void TIMER0_IRQHandler(void), TIMER1_IRQHandler(void);
int main(void);

static struct queue readings, reports;
static struct record records[LOG_SIZE];
static uint32_t record_count, noise, samples[SENSORS], fan_phase, fan_pin;
volatile uint32_t fan_speed;

/* Drives the fan. It has the highest priority, and runs from RAM. */
__attribute__((section(".ram_code"))) void TIMER1_IRQHandler(void)
{
    TIMER1->clear = 1;
    fan_phase = (fan_phase + 1) % 16;
    fan_pin = fan_phase < fan_speed;
}

static uint32_t read_adc(uint32_t sensor)
{
    noise = noise * 1103515245 + 12345;
    return TARGET + 3 * sensor + (noise >> 16) % 8;
}

void TIMER0_IRQHandler(void)
{
    TIMER0->clear = 1;
    for (uint32_t i = 0; i < 4 * SENSORS; i++)
        samples[i % SENSORS] = (samples[i % SENSORS] + read_adc(i % SENSORS)) / 2;
}

static uint32_t filter(uint32_t sensor)
{
    uint32_t sum = 0, count = 40 + 60 * sensor;

    for (uint32_t i = 0; i < count; i++)
        sum += ((volatile uint32_t *)samples)[sensor];
    return sum / count;
}

/* Runs twice, once for each sensor. */
static void sensor_task(uint32_t sensor)
{
    for (;;) {
        task_sleep(2 + sensor);
        queue_send(&readings, filter(sensor));
    }
}

static void set_fan(uint32_t temperature)
{
    fan_speed = temperature > TARGET ? 2 * (temperature - TARGET) : 0;
}

static void control_task(uint32_t unused)
{
    (void)unused;
    for (uint32_t count = 1;; count++) {
        uint32_t temperature = queue_receive(&readings);

        set_fan(temperature);
        itm_write_word(1, temperature);
        if (count % 2 == 0)
            queue_send(&reports, temperature);
    }
}

static struct record *next_record(void)
{
    if (record_count == LOG_SIZE)
        return 0;
    return &records[record_count++];
}

static void store_record(uint32_t temperature)
{
    struct record *record = next_record();

    record->temperature = temperature; /* the bug: `record` is null once the log is full */
    record->time = ticks;
}

static void print_number(uint32_t number)
{
    if (number >= 10)
        print_number(number / 10);
    itm_write_byte(0, (uint8_t)('0' + number % 10));
}

static void logger_task(uint32_t unused)
{
    (void)unused;
    for (;;) {
        uint32_t temperature = queue_receive(&reports);

        print(temperature > TARGET + 5 ? "\033[1;33mhot: " : "\033[0mtemperature: ");
        print_number(temperature);
        print("\033[0m\n");
        store_record(temperature);
    }
}

static void start_timer(struct timer *timer, uint32_t irq, uint8_t priority, uint32_t cycles)
{
    NVIC_IPR[irq] = priority;
    NVIC_ISER = 1U << irq;
    timer->value = timer->reload = cycles;
    timer->control = 9;
}

int main(void)
{
    for (uint32_t sensor = 0; sensor < SENSORS; sensor++)
        task_create(sensor_task, sensor, 2);
    task_create(control_task, 0, 3);
    task_create(logger_task, 0, 1);
    start_timer(TIMER0, TIMER0_IRQ, 0x80, 5903);
    start_timer(TIMER1, TIMER1_IRQ, 0x40, 1709);
    kernel_start(CLOCK_HZ / 10000);
    return 0;
}
